"""The dashboard. Start it with `costmodel dashboard` or `streamlit run app.py`."""

from costmodel._dashboard.frame import show

show()
