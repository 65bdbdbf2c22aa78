apiVersion: v2
name: sequence
description: Lists its objects in reverse order of installation, and has faults to switch on
version: 1.0.0
