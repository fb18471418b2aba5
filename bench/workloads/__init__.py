"""What the benchmark runs. The peers in Python build their networks from here."""
