# A script: writes keel.1 from the help of PROGRAM, so that the two cannot differ.
function(append_help)
  execute_process(COMMAND ${PROGRAM} ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  set(help "${help}" PARENT_SCOPE)
  string(REPLACE "\\" "\\e" text "${help}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "\n" "\n\\&" text "${text}")
  file(APPEND keel.1 ".nf\n${text}\n.fi\n")
endfunction()

file(WRITE keel.1 ".TH KEEL 1 \"\" \"Keel ${VERSION}\"\n.SH NAME\n"
  "keel \\- list and check devices, and inspect, convert and compare tensor files\n.SH DESCRIPTION\n")
append_help()
string(REGEX MATCHALL "\n  [a-z]+" commands "${help}")
list(TRANSFORM commands STRIP)
file(APPEND keel.1 ".SH COMMANDS\n")
foreach(command IN LISTS commands)
  file(APPEND keel.1 ".SS ${command}\n")
  append_help(${command})
endforeach()
file(APPEND keel.1 ".SH ENVIRONMENT\n.TP\n.B KEEL_DEVICE\nThe device to use where \\-\\-device names none.\n"
  ".TP\n.B KEEL_TRACE\nA file to write a Chrome trace of each kernel's time to.\n"
  ".SH SEE ALSO\nThe manual is in share/doc/keel, under the same prefix.\n")
