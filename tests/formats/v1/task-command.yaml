app: {command: [galculator, --version]}
steps: [{key: Enter}]
check: Done
