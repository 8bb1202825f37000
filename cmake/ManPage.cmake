# Writes PAGE, a man page, from COMMAND's --help and the first line of its SOURCE.

# Under a sanitizer a command may not start here, and the page is then empty.
execute_process(COMMAND ${COMMAND} --help OUTPUT_VARIABLE help ERROR_QUIET)
file(STRINGS ${SOURCE} summary LIMIT_COUNT 1)
cmake_path(GET COMMAND FILENAME name)
string(TOUPPER ${name} title)
string(REGEX REPLACE "^// [a-z-]+: (.*)\\.$" "\\1" summary "${summary}")

string(REPLACE "-" "\\-" help "${help}")
string(REGEX REPLACE "^Usage: ([^\n]*\n(       [^\n]*\n)*)" ".SH SYNOPSIS\n.nf\n\\1.fi\n.SH DESCRIPTION\n" help "${help}")
string(REPLACE "\n       " "\n" help "${help}")
string(REGEX REPLACE "\n  (\\\\-[^ \n]*( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n" help "${help}")
string(REPLACE "\n\n" "\n.PP\n" help "${help}")
file(WRITE ${PAGE} ".TH ${title} 1 \"\" \"gsim ${VERSION}\"\n.SH NAME\n${name} \\- ${summary}\n${help}"
                   ".SH SEE ALSO\nThe manual, in share/doc/gsim.\n")
