message: hello
