# How a task ended. Only error_code NONE is a success.

uint16 NONE=0
# The task was not taken.
uint16 INVALID_TASK=100
uint16 DUPLICATE=101
uint16 BUSY=102
uint16 INACTIVE=103
uint16 WRONG_TURN=104
uint16 TRANSCRIPTION_FAILED=105
# Somebody or something stopped it.
uint16 ABORTED=200
uint16 REPLACED=201
uint16 PREEMPTED=202         # another client took the robot over
uint16 INTERRUPTED=203       # the pilot shut down or crashed
uint16 STOP_UNCONFIRMED=204  # a call was not seen to end
# It reached a limit.
uint16 ROUND_LIMIT=300
uint16 FAILURE_LIMIT=301
uint16 REPEAT_LIMIT=302
uint16 TIME_LIMIT=303
uint16 BUDGET_LIMIT=304
# A part failed.
uint16 MODEL_FAILED=400
uint16 EXECUTOR_UNAVAILABLE=401
uint16 HOOK_FAILED=402
uint16 JOURNAL_FAILED=403
uint16 CALL_FAILED=404       # the model ended the task, but a failed call was not retried with success
uint16 GOAL_NOT_MET=405      # expect is false, the verifier refutes it, or the planner gave up
uint16 DECLINED=406          # the planner cannot or will not do it, and nothing was tried
uint16 INTERNAL=499

string task_id
string session_id
uint8 state        # Status.COMPLETED, FAILED, STOPPED or STOP_UNCONFIRMED
uint16 error_code
string message     # the cause, in words
string final_text  # what the model said; calls tells what happened
Call[] calls
