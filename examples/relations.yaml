relations:
  founded:
    description: the person started the company
    subject: person
    object: company
    examples:
      - "<subject>Lena Marsh</subject> founded <object>Tessel</object> in 1998."
  acquired:
    description: the first company bought the second
    subject: company
    object: company
    examples:
      - "<object>Kiro</object> was taken over by <subject>Halden Group</subject> in May."
  born_in:
    description: the person was born in the place
    subject: person
    object: location
    examples:
      - "<subject>Abel Nkemi</subject>, a native of <object>Lagos</object>, studied law."
types:
  company: {labels: [organization], terms: [Nvidia]}  # a name that spaCy's small pipeline gets wrong
