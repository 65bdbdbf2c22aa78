# When this is set, the chart also renders the ConfigMap menu.
dish: ""
