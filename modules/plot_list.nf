// Which variants the report plots, and in which samples.
process PLOT_LIST {
    label 'process_single'
    container { core.image }

    input:
    stdin  // the names of the samples with reads
    path 'cohort.vcf.gz'
    val core

    output:
    path 'plots.tsv', emit: list

    script:
    """
    cat > with_reads.txt
    sv-weave pipeline plot-list cohort.vcf.gz --with-reads with_reads.txt --out plots.tsv ${task.ext.args ?: ''}
    """

    stub:
    """
    echo sample > plots.tsv
    """
}
