// Input for the callers' tests: one simulated sample, aligned. It has a deletion at chr1:293516-302227.

include { BWA_INDEX } from '../../modules/bwa_index'
include { BWA_MEM } from '../../modules/bwa_mem'
include { MARK_DUPLICATES } from '../../modules/mark_duplicates'
include { PREPARE_REFERENCE } from '../../modules/prepare_reference'
include { SIMULATE } from '../../modules/simulate'
include { IMAGES } from '../../subworkflows/images'

workflow ALIGNED {
    take:
    caller

    main:
    ch_images = IMAGES(channel.of('core', 'bwa', caller), null, 'build')
    ch_bwa = ch_images.map { images -> images.bwa }
    ch_data = SIMULATE('reads', ch_images.map { images -> [image: images.core] })
    ch_reference = PREPARE_REFERENCE(ch_data.map { data -> data.resolve('reference.fa') }, ch_bwa)
    ch_lane = ch_data.map { data ->
        [[id: 'ben', name: 'ben', sex: 'unknown'], 1, data.resolve('ben/L1_R1.fastq.gz'), data.resolve('ben/L1_R2.fastq.gz')]
    }
    MARK_DUPLICATES(BWA_MEM(ch_lane, BWA_INDEX(ch_reference, ch_bwa), ch_bwa), ch_bwa)

    emit:
    alignment = MARK_DUPLICATES.out.alignment
    reference = ch_reference
    image = ch_images.map { images -> images[caller] }
}
