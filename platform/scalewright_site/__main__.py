from scalewright_site.cli import main

main()
