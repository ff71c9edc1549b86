"""What this machine has and lacks, and trying a driver file step by step."""
