"""Episodes made of spans: the one shape that every producer yields and every analysis reads."""
