"""What an agent can do. Each file has one action, and `actions.py` lists them."""
