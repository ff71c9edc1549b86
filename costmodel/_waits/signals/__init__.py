"""What a wait can watch. Each file has one signal."""
