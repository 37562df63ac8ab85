"""What describes a study: its settings, its file and its recruiters."""
