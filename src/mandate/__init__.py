"""The mandate language: text in, typed controls out."""
