from raysel.cli import program

if __name__ == "__main__":
    program()
