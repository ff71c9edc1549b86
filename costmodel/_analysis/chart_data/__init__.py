"""The figures behind the charts, so that the views need work none out."""
