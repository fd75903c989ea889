from bandsift.cli import main

main(prog_name="bandsift")
