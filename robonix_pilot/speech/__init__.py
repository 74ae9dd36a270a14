"""Speech to text, by a transcription server or by Whisper in this process."""
