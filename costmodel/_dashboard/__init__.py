"""The Streamlit dashboard. It asks `api` for every number."""
