add_test(NAME build_programs COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --parallel 2 --target workloads test_programs)
set_tests_properties(build_programs PROPERTIES FIXTURES_SETUP programs RUN_SERIAL ON)

# Records and times a program, which checks its own results.
function(add_program_test name label program)
  add_test(NAME ${name} COMMAND gsim-run --threads 1 -- ${programs}/${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED programs LABELS ${label})
endfunction()

file(STRINGS ${PROJECT_SOURCE_DIR}/workloads/cases.txt cases REGEX "^[a-z0-9_]+\\.small ")
foreach(case ${cases})
  separate_arguments(case)
  list(POP_FRONT case name)
  add_program_test(${name} workload ${case})
endforeach()
