from lvoc_app.cli.main import main

main(prog_name="lvoc")
