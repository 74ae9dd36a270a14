# What the pilot is doing. Latched, and repeated each second so that its absence shows.

uint8 IDLE=0
uint8 ACTIVE=1
uint8 WAITING_INPUT=2
uint8 STOPPING=3
uint8 QUEUED=4            # of a task only
uint8 INACTIVE=5          # of the pilot only: it refuses tasks
# A task ends in one of these. The pilot shows it until the next task starts.
uint8 COMPLETED=10
uint8 FAILED=11
uint8 STOPPED=12          # every call was seen to end
uint8 STOP_UNCONFIRMED=13 # the robot may be moving; only read-only calls run until it is cleared

uint8 WAIT_NONE=0
uint8 WAIT_MODEL=1
uint8 WAIT_CALL=2
uint8 WAIT_BACKGROUND=3
uint8 WAIT_APPROVAL=4     # answer with ~/approve and waiting_call.call_id
uint8 WAIT_ANSWER=5       # answer with the next task of the session; message is the question
uint8 WAIT_RETRY=6
uint8 WAIT_PAUSED=7       # it has given way to a more urgent task, or an operator has paused it
uint8 WAIT_HELD=8         # it goes on only when an operator resumes it

builtin_interfaces/Time stamp
uint8 state

# The task in front: one that needs an operator, else the newest running, else the last to end.
string task_id
string session_id
string text
string step         # the running call, in words
uint8 waiting_for
Call waiting_call
uint16 error_code   # a TaskResult constant
string message
uint32 context_tokens
uint32 context_window_tokens

Call[] unconfirmed  # the calls behind STOP_UNCONFIRMED
TaskStatus[] tasks  # running and recent tasks, and up to 16 that are queued; oldest first
