# readers
