"""Text, tables, BED, FASTA, sample sheets, the VCF writer and safe outputs."""
