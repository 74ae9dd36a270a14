# Whether a task did what was asked. One is published on ~/verdicts at the end of each task.
uint8 NOT_ACHIEVED=0
uint8 ACHIEVED=1    # its expect holds, or the verifier confirms it
uint8 ANSWERED=2    # it was a question, and got an answer
uint8 UNVERIFIED=3  # the planner says that it is done; nothing confirms or contradicts that
uint8 DECLINED=4    # the planner cannot or will not do it, and nothing was tried

string task_id
string session_id
uint8 verdict
uint16 error_code  # a TaskResult constant
string message     # the reason, in words
uint64 prompt_tokens
uint64 completion_tokens
float64 cost_usd   # NaN where the price is unknown
