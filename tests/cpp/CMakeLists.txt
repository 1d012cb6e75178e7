# Tests of the public interface run on every instruction set.
foreach(name engine fit)
  add_executable(test_${name} test_${name}.cpp)
  termwise_configure(test_${name})
  target_link_libraries(test_${name} PRIVATE termwise::termwise Threads::Threads)
  foreach(variant baseline ${TERMWISE_VARIANTS})
    add_test(NAME ${name}_${variant} COMMAND test_${name})
    set_tests_properties(${name}_${variant} PROPERTIES ENVIRONMENT TERMWISE_ISA=${variant} SKIP_RETURN_CODE 77)
  endforeach()
endforeach()

# Tests of the parts link the baseline's objects.
foreach(name expression forms growth laws state)
  add_executable(test_${name} test_${name}.cpp $<TARGET_OBJECTS:termwise_baseline_objects>)
  termwise_configure_variant(test_${name} baseline)
  target_link_libraries(test_${name} PRIVATE Threads::Threads)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
