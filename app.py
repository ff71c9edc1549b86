"""The dashboard. Start it with `costmodel dashboard` or `streamlit run app.py`."""

import streamlit as st

from costmodel._dashboard.frame import lifespan, show

if __name__ == "__main__":
    show()
else:
    # Streamlit imports a file that defines an app before it serves anyone, and runs it as a script for each redraw.
    app = st.App(__file__, lifespan=lifespan)
