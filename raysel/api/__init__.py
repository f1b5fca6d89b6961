"""What Python users call, and the engine that the commands share with it."""
