cmake_minimum_required(VERSION 3.16)
project(robonix_pilot)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(action_msgs REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES action_msgs builtin_interfaces geometry_msgs)

# The generator has installed a Python package of this name, with an __init__.py of its own, so
# ament_python_install_package cannot be used. The source goes in beside the generated modules.
file(GLOB entries CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${PROJECT_NAME}/*")
list(FILTER entries EXCLUDE REGEX "/(__init__\\.py|__pycache__)$")
foreach(entry ${entries})
  if(IS_DIRECTORY "${entry}")
    install(DIRECTORY "${entry}" DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}"
      PATTERN "*.pyc" EXCLUDE)
  else()
    install(FILES "${entry}" DESTINATION "${PYTHON_INSTALL_DIR}/${PROJECT_NAME}")
  endif()
endforeach()

# These start `python3` from PATH, so that `ros2 run` uses an activated virtual environment.
install(PROGRAMS scripts/pilot scripts/executor scripts/sim DESTINATION lib/${PROJECT_NAME})
install(PROGRAMS scripts/pilot DESTINATION bin RENAME robonix-pilot)
install(DIRECTORY config launch proto DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)
install(FILES plugin.xml DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # As the launchers do, the tests use the virtual environment that is active when they run.
  ament_add_pytest_test(pytest test TIMEOUT 1800 PYTHON_EXECUTABLE python3
    WORKING_DIRECTORY "${PROJECT_BINARY_DIR}")
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
