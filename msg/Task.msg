# An instruction for the pilot.

uint8 SOURCE_TEXT=0
uint8 SOURCE_AUDIO=1  # spoken: the reply is kept short and goes to ~/say too
uint8 SOURCE_API=2

builtin_interfaces/Time stamp  # for information only
string task_id                 # empty: the pilot makes one. A repeated id starts nothing
string session_id              # tasks of one session share a history. Empty: "default"
uint8 source
string text
uint8[] audio_data             # WAV, or 16 kHz mono 16-bit PCM; transcribed when text is empty
string context_json            # a JSON object of options, such as {"when_busy": "queue"}
