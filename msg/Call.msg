# One capability call that the model made, and how far it has got.

uint8 PLANNED=0
uint8 WAITING=1        # for an operator's approval or answer
uint8 RUNNING=2
uint8 PENDING=3        # running as a background job, whose id is call_id
# The states from 10 up are final.
uint8 SUCCEEDED=10
uint8 FAILED=11
uint8 REJECTED=12      # by validation, policy or an operator
uint8 CANCELLED=13
uint8 NOT_EXECUTED=14
uint8 UNKNOWN=15       # it may have had effects: look before trying again

string call_id
string name            # as the model knows it
string provider_id
string contract_id
string arguments_json
uint8 state
string detail          # progress while it runs, then its output or the cause of its failure
bool started_early     # it began while the model was still writing
builtin_interfaces/Time started   # wall clock; zero until it is sent
builtin_interfaces/Time finished  # wall clock; zero until its state is final
