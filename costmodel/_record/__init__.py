"""Recording a user's own agent, through a proxy in front of its driver or of its model."""
