# Writes builtin_config.c, which has the text of each config.

set(texts "")
set(table "")
foreach(name h100 h100-base h100-pcie h200 gh200 a100 a100-base a10 a10-base rtx3080 rtx3080-base)
  set(file ${PROJECT_SOURCE_DIR}/configs/${name}.cfg)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(MAKE_C_IDENTIFIER ${name} identifier)
  string(APPEND texts "static const unsigned char ${identifier}[] = {${bytes} 0};\n")
  string(APPEND table "\"${name}\", (const char *)${identifier}, ")
endforeach()
file(CONFIGURE OUTPUT builtin_config.c CONTENT "${texts}const char *const gs_builtin_configs[] = {${table}0};\n")
