# One task in Status: enough to draw it without having seen its events.

string task_id
string session_id
string text
uint8 state        # a Status constant
uint16 error_code  # a TaskResult constant
string message
string reply       # the model's latest words
Call[] calls
builtin_interfaces/Time started   # wall clock
builtin_interfaces/Time finished  # wall clock; zero until the task ends
