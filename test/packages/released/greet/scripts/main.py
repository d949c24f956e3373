from greeting import HELLO

print(HELLO)
