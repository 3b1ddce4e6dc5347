"""What each command does. `arguments.py` names the module and the function of each."""
