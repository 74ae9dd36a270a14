# One thing that happened in a task. kind says which fields are set.

uint8 ACCEPTED=0      # text: the instruction
uint8 STATUS=1        # state, waiting_for, text; calls holds the call that waits for an operator
uint8 TEXT_CHUNK=2    # round, text. A chunk of a new round starts a new reply
uint8 PLAN=3          # round, calls: every call of one reply
uint8 CALL_STATE=4    # calls: the one call that changed
uint8 BATCH_RESULT=5  # round, batch_id, calls
uint8 FINAL_TEXT=6    # text
uint8 FINISHED=7      # state, text, result: the last event of every task

builtin_interfaces/Time stamp
string task_id
string session_id
string turn_id   # the task whose turn this is; differs from task_id for a steering task
uint32 sequence  # counts from 0 in each task
uint8 kind

uint8 state        # a Status constant
uint8 waiting_for  # a Status.WAIT_ constant
uint32 round
string text
string batch_id
Call[] calls
TaskResult result
