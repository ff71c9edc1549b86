app: {url: "http://127.0.0.1:8000/"}
steps: [{click: Save, expect: Saved}]
