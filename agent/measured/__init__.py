"""Learning from packets: which to send, what they show, and the verdicts for a trainer."""
