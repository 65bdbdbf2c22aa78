apiVersion: v2
name: menu
description: Opening hours and, once a dish is named, a menu
version: 0.1.0
