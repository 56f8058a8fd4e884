"""Small executable checks on what a parser made of one page: DocFailBench and olmOCR-Bench."""
