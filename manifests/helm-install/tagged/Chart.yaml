apiVersion: v2
name: tagged
description: Prints an image reference as exercise 2 builds it, and its tag's Go type
version: 1.0.0
