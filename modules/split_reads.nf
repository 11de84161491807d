include { reportKills } from './shell'

// Each chunk is aligned by its own task, so that a kill loses one chunk, and a cluster aligns them side by side.
process SPLIT_READS {
    tag { "${meta.id} lane ${lane}" }
    label 'process_medium'
    container { image }

    input:
    tuple val(meta), val(lane), path('reads_1'), path('reads_2')
    val pairs
    val image

    output:
    tuple val(meta), val(lane), path('chunks/1.*', arity: '1..*'), path('chunks/2.*', arity: '1..*'), emit: chunks

    script:
    """
    ${reportKills()}
    rm -rf chunks count_?
    mkdir chunks
    for mate in 1 2; do
        { gzip -cdf reads_\$mate || { status=\$?; [ \$status -lt 128 ] || exit \$status; echo damaged; }; } \\
            | check-fastq -v count=count_\$mate \\
            | split -d -a 5 -l ${4 * pairs} --filter 'exec bgzip -l 1 -@ ${task.cpus} > \$FILE.gz' - chunks/\$mate.
    done

    # BWA exits 0 when one file ends early.
    if [[ ! -s count_1 || ! -s count_2 || \$(< count_1) != "\$(< count_2)" ]]; then
        echo "Error: ${meta.id}, lane ${lane}: the FASTQ files are empty, cut short, of different lengths or not four lines a read." >&2
        exit 1
    fi
    """

    stub:
    """
    mkdir chunks
    touch chunks/{1,2}.0000{0,1}.gz
    """
}
