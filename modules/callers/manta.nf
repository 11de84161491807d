include { versionAfter } from '../shell'

process MANTA {
    tag { meta.id }
    label 'process_high'
    label 'caller'
    container 'quay.io/biocontainers/manta:1.6.0--py27h9948957_6'

    input:
    tuple val(meta), path("${meta.id}.bam"), path(index), path('exclude.bed'), path('include.bed')
    tuple path('reference.fa'), path('reference.fa.fai')

    output:
    tuple val(meta), val('manta'), path('manta.vcf.gz'), val("${task.container}"), emit: calls
    tuple val('manta'), eval("${versionAfter('', 'configManta.py --version')}"), emit: version

    script:
    def jobs = Math.max(1, Math.min(task.cpus, task.memory.toMega().intdiv(1536) as Integer))
    """
    rm -rf scratch regions.bed.gz.tbi
    libexec=\$(dirname "\$(readlink -f "\$(command -v configManta.py)")")/../libexec
    "\$libexec/bgzip" < include.bed > regions.bed.gz
    "\$libexec/tabix" -p bed regions.bed.gz

    # Manta refuses a reference whose index has a contig that the BAM lacks.
    ln -sf reference.fa aligned.fa
    "\$libexec/htsfile" -h ${meta.id}.bam \\
        | awk -F '\\t' 'NR == FNR { for (i = 2; i <= NF; i++) declared[\$i]; next } ("SN:" \$1) in declared' - reference.fa.fai > aligned.fa.fai

    configManta.py --bam ${meta.id}.bam --referenceFasta aligned.fa --callRegions regions.bed.gz --runDir scratch ${task.ext.args ?: ''}
    # Each job takes up to 1.5 GB. Told of a limit under 4 GB, Manta would refuse even the smallest genome.
    scratch/runWorkflow.py --mode local --jobs ${jobs} --memGb unlimited
    mv scratch/results/variants/diploidSV.vcf.gz manta.vcf.gz
    rm -r scratch
    """

    stub:
    """
    touch manta.vcf.gz
    """
}
