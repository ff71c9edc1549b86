"""The Streamlit dashboard. It asks `api` for every number, and draws what `_views` lays out."""
