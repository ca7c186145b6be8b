class Refusal(Exception):
    """Something a person can put right. The message is one sentence, shown to them as it is."""
