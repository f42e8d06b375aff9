"""A program: reads a PDF from its input, and writes its pages with a form feed between them."""

import sys

import pypdfium2

if __name__ == "__main__":
    pages = pypdfium2.PdfDocument(sys.stdin.buffer.read())
    texts = (page.get_textpage().get_text_bounded().replace("\f", "\n") for page in pages)
    sys.stdout.buffer.write("\f".join(texts).replace("\r\n", "\n").encode(errors="replace"))
