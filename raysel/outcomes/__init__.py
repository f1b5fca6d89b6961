"""What raysel knows of outcomes. Each kind has a folder, which `outcome_kinds.py` names."""
