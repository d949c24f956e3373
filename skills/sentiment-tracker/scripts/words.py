"""Scores of English words, phrases and emoji, from -2 to 2. Inflected forms need no entry of their own."""

WORDS = {
    2: """
        admirable adorable adore amaze amazed amazing astonishing astounding awesome beautiful beloved best bliss
        blissful bravo breathtaking brilliance brilliant captivating dazzling delicious delight delighted delightful
        divine ecstatic elated enchanting enjoy enjoyable enthralling epic euphoric excellence excellent exceptional
        exemplary exhilarating exquisite extraordinary fab fabulous fantastic flawless gamechanger gem glorious goat
        godsend gorgeous great greatest happy heavenly hilarious hooray hurray immaculate impeccable impressive
        incredible irresistible joy joyful joyous legendary lifesaver love loved lovely loves loving luv magnificent
        marvel marvellous marvelous masterful masterpiece mesmerizing miraculous outstanding overjoyed perfect
        perfection perfectly phenomenal priceless remarkable riveting scrumptious sensational spectacular spellbinding
        splendid stellar stoked stunning sublime superb superlative terrific thrilled tremendous triumph triumphant
        unbeatable unforgettable wonderful woohoo yummy
    """,
    1: """
        absorbing accessible acclaim acclaimed accomplished accomplishment accurate ace achieve achievement adept
        admiration admire adventurous affecting affection affectionate affordable agreeable alluring ambitious amiable
        ample amuse amusing appeal appealing applaud applause appreciate appreciated appreciation approve artful
        articulate assured astute attentive attractive authentic award awe awsome aww badass banger bargain beautifully
        beauty believable beneficial benefit better blast bless blessed blessing bold bonus boost bracing brave
        breakthrough breeze breezy bright buoy buoyant calm capable caring celebrate celebration champion charisma
        charismatic charm charming cheer cheerful cheers cherish chic chill chuckle classic classy clean clear clever
        coherent colorful comfort comfortable comfy commend commendable compassion compassionate compelling competent
        compliment confidence confident congrats congratulate congratulations considerate convenient convincing cool
        cosy courage courageous courteous cozy crackling creative creativity credible crisp cute cutie dandy daring
        darling dear decent dedicated deft delectable delicate dependable desirable devoted dignity distinctive dope
        dreamy durable dynamic eager earnest easier easiest easy economical edgy effective efficient effortless
        effortlessly elegance elegant eloquent empathy empower encourage encouraging endearing energetic engage engaging
        engrossing enjoyed enjoying enjoyment enlightening enrich entertain entertaining enthusiasm enthusiastic
        evocative exceed excel excellently excite excited excitement exciting expertly exuberant fair faith faithful fan
        fascinate fascinating fast faster fastest fav fave favorite favourite fearless festive fine finest fixed flair
        flavorful flexible flourish fond fortunate fortunately freedom fresh freshness friend friendly friendship
        fulfilling fun funnier funny generous genius gentle genuine gift gifted glad glee glow good goodness goofy gr8
        grace graceful gracious grand grateful gratifying gratitude grin gripping haha handsome handy happier happiness
        harmony heal healthy heartfelt heartwarming hearty heaven hehe helped helpful helps hero heroic highlight honest
        honesty honor honour hope hopeful hopefully hospitable hug hugs humane humor humorous humour ideal imaginative
        impressed improve improved improvement improves indispensable inexpensive informative ingenious innovation
        innovative insight insightful inspiration inspirational inspire inspired inspiring integrity intelligence
        intelligent interested interesting intimate intrigue intriguing intuitive invaluable inventive invigorating
        inviting jolly jubilant juicy keeper kindly kindness kiss knowledgeable kudos laugh laughter legend lightweight
        likable likeable liked lively lmao lmfao lol loyal lucid luck luckily lucky luminous lush luxurious lyrical
        magic magical majestic marvelously meaningful memorable merit merry miracle motivate motivation neat nice nicely
        nicer nifty nimble noble noteworthy nuanced ok okay opportunity optimism optimistic outperform outshine painless
        panache paradise passion passionate peace peaceful perceptive perk personable persuasive playful pleasant
        pleased pleasing pleasurable pleasure poetic poignant poise polished polite positive potent powerful powerhouse
        praise precious pride pristine productive professional profound progress promising prompt prosper prosperity
        prosperous proud provocative pumped quick quickly quirky radiant rave readable reasonable reassuring recommend
        recommended redeem refined refreshing rejoice relax relaxed relaxing reliability reliable relief relieved
        resilient resolved resonant resourceful respect respectful responsive restful reunite reward rewarding robust
        rocks rofl romantic roomy rousing safe satisfaction satisfied satisfy satisfying satisfyingly saved saves savvy
        seamless secure sensible sensitive serene sexy sharp shine sincere sincerity skilled skillful slaps slay sleek
        slick sly smart smarter smile smooth smoothly snappy solid solved soothing sophisticated soulful spacious
        sparkling special speedy spirited spotless spunky stable stimulating stirring straightforward striking strong
        stronger stunner sturdy stylish subtle succeed success successful sumptuous sunny sunshine super superior
        supportive suspenseful sweet sweeter sweetheart sweetie sympathetic talent talented tasteful tasty taut tender
        tenderness thank thankful thanks thanx thnx thorough thoughtful thrill thrilling thrive thx tidy timeless timely
        touching treasure treat trusted trustworthy truthful ty underrated unflinching unharmed unique unpretentious
        upbeat uplifting useful valuable valued versatile vibrant victory virtue vital vivid warm warmth wealth welcome
        wholesome willingness win winner wisdom wise wit witty won wondrous woo woot works worth worthwhile worthy wow
        wry xoxo yay yeah yes yey yippee yum yup zest zippy
    """,
    -1: """
        abandon abrasive abrupt absurd accident accuse ache afraid aggravate aggravating aggressive aimless alarming
        alienate amateur amateurish anger annoy annoyance annoyed annoying annoys anxiety anxious apathetic argh argue
        arrogant artificial ashamed ass assault attack awkward backlash badly baffling ban banal bankrupt beware bias
        biased bitchy bitter blah blame bland bleak bloated bloody blunder blurry bogus boo boohoo bore bored boredom
        botch bother break breaks bricked broke broken brutal bug buggy bugs bully bummed bummer burden burnt cancel
        canceled canceling cancelled cancelling careless chaos chaotic cheap cheat cheated cheesy choppy chore clash
        cliche cliched clueless clumsy clunky coarse collapse complain complaint complaints complicated concern condemn
        condescending conflict confuse confused confusing confusion contempt contrived convoluted corny costly
        counterfeit coward cracked cramped cranky crappy crash crashed crashes crashing crass creepy crime criminal
        cringe crisis criticism criticize crude crummy cry cumbersome cynical damage damaged dammit damn dang danger
        dangerous darn dated dead deadly death deceive deceptive defeat defect defective deficient delay delayed deny
        depress depressed depression derivative despair despairing desperate destruction die died difficult difficulty
        dirty disadvantage disagree discomfort disconnect discourage discouraging discrimination disease dishonest
        disjointed dislike dismay dismiss dismissive disorganized displeased disrespect disrespectful disrupt
        dissatisfied distorted distracting distress disturb disturbing dodgy doom dopey doubt downgrade downhill
        downside downtime drab drag drain drawback dread dreary dud dull dumb dumbass elsewhere embarrass embarrassment
        empty enemy envy error errors exasperating excessive excuse exhausted exhausting expensive exploit fail failed
        failing fails failure failures fake falter fatal fatigue fault faulty fear feeble fiddly fight finicky fizzle
        flabby flaky flat flavorless flaw flawed flaws flimsy flop fool foolish forced forgettable formulaic fragile
        frantic freeze freezes frighten froze frozen frustrate frustrated frustrating frustration furiously fuss garbled
        generic gimmick gimmicky glitch glitches glitchy gloomy grating gratuitous greasy greed greedy grief grim
        grouchy grumpy guilt guilty hack hackneyed hangover hangs harass harm harmful harsh hassle hater hazard headache
        heartbreak heartbreaking hell helpless hesitant hokey holes hollow hostile hurt hurtful hurts hypocrisy
        hypocrite iffy ignorance ignorant ignore ignored ill illegal illogical immature impatient impersonal implausible
        impossible impractical inability inaccurate inadequate inane inappropriate inattentive incapable incoherent
        incompatible incompetent incomplete incomprehensible inconsistent inconvenient incorrect indifferent indulgent
        ineffective inefficient inept inert inexplicable inferior injure injury injustice insecure insecurity
        insensitive insipid insufficient insult interminable intrusive irrational irrelevant irresponsible irritate
        irritating irritation issue issues jam janky jarring jealous jealousy jerk jumbled kill labored lack lacking
        lackluster lacklustre lacks lag laggy lame laughable lawsuit lazy leaden leak letdown liar lie lied lifeless
        limp listless lonely lose loser loses losing loss lost ludicrous lukewarm lying mad malfunction manipulative
        maudlin mawkish meandering meanie meaningless mediocre meh melodramatic mess messy mindless misfire misguided
        mislead misleading misplace miss missing mistake moan mock moldy monotonous mourn muddle muddled muffled mundane
        murky nag naive nauseous needless negative neglect negligent nervous nightmarish noisy nonsense nonsensical nope
        numb obsolete offend offensive oops ouch outage outdated overblown overcharged overcooked overdone overheat
        overlong overpriced overrated overwrought pain painful panic pedestrian penalty pest petty phony pissy pity
        plague plodding pointless pollution pompous ponderous poorly poverty preachy predictable prejudice preposterous
        pretentious problem problematic problems protest punish questionable quit rant ranting redundant refund refuse
        regression regret reject repetitive resent ridicule risk risky rough routine rude rudeness sad sadden sadly
        sadness sag sappy scandal scare scared scary schlock schmaltzy scold scratched screwed selfish senseless shabby
        shady shaky shallow shame shapeless shock shoddy shrill shun sick sigh silly simplistic sketchy slapdash slog
        sloppy slow slower slowly sluggish smelly smh smug sob soggy sore sorrow sorry soulless sour spam spoil spotty
        sputter squander stagy stale stall steal stereotype stiff stilted stinky stole stolen strain stress stressed
        stressful struggle struggling stubborn stuck stumble subpar substandard sucky suffer sulk superficial
        superfluous suspicious tacky tame tasteless tears tedious tedium tense tepid theft thief threat threaten tired
        tiresome tiring torn tragedy tragic trite trivial troll trouble troubled troublesome turgid ugh ugly unable
        unappealing unattractive unclear uncomfortable unconvincing undercooked underdeveloped undermine underwhelming
        uneasy uneven unfair unfinished unfocused unfortunate unfortunately unfriendly unfunny unhappy unhelpful
        unimaginative unimpressed unimpressive uninspired uninstall unintentionally uninteresting unintuitive
        uninvolving unlikely unloved unlucky unnecessary unoriginal unpleasant unprofessional unreadable unreasonable
        unreliable unremarkable unresponsive unsafe unsatisfied unsatisfying unstable unsuccessful unwanted unwelcome
        unwieldy upset upsetting vague vapid victim violate violation violence violent vulgar vulnerable war warning
        wasteful watery weak weakness weary weep weird whine witless wobbly woe wooden worried worrisome worry worse
        worsen wound wrath wreck wrong yawn yikes
    """,
    -2: """
        abomination abuse abusive abysmal agony angry anguish appalling asinine asshole atrocious avoid awful bad
        bastard bitch boring bullshit catastrophe catastrophic corrupt corruption crap cruel cruelty debacle deplorable
        despicable despise destroy detest devastate devastating dire disappoint disappointed disappointing
        disappointment disaster disastrous disgrace disgraceful disgust disgusted disgusting dismal dreadful dreck
        drivel enraged evil excruciating fiasco filthy fml fraud fraudulent fuck fucked furious garbage ghastly gross
        hate hated hateful hates hatred heartbroken hideous hopeless horrendous horrible horribly horrid horrific
        horrified humiliate idiot idiotic inedible inexcusable infuriating insufferable intolerable junk liars livid
        loathe lousy miserable misery moron moronic murder nasty nauseating nightmare obnoxious outrage outraged
        outrageous pathetic pissed pitiful poor racism racist rage rape repugnant repulsive revolting ridiculous ripoff
        rotten rubbish ruin scam scammer scum shameful shit shitty sickening stink stupid stupidity suck sucked sucks
        sux terrible terrified terror terrorist torture toxic trash travesty unacceptable unbearable unusable
        unwatchable useless vile vomit waste wasted woeful worst worthless wretched wtf yuck
    """,
    # These only look like forms of a scored word.
    0: """
        accidentally breaking cheaper cleaned cleaner cleaning clearly dearly fairly finer fines flats goods hardly
        honestly incredibly issued james jams lately later latest likely pains pedestrians profoundly prompted
        remarkably richard roughly sharply shocker specially specials starring strongly supper thoroughly wares warmer
        warming wars wits
    """,
}
EMOJI = {
    2: "❤♥💕💖💗💓💞💘💙💚💛💜🧡🤍😍🥰😘🤩🥳🎉🎊🔥💯🏆😻",
    1: "😀😃😄😁😆😂🤣😊☺🙂😉😇😋😎😌🤗😺😸👍👌👏🙌💪🤝🙏✨⭐🌟🚀✅🥇🫶",
    -1: "😞😔😟😕🙁☹😣😖😫😩😢😭😤😒🙄😑😬😓😥😰😨😱🤦👎💔❌🥱😿🗑",
    -2: "😡😠🤬🤮🤢💩🖕👿😾🤡",
}
# Words joined by "_" are one phrase, which replaces their own scores.
PHRASES = {
    2: """
        blown_away blew_me_away five_stars 5_stars game_changer life_saver love_it must_see second_to_none
        top_notch first_rate world_class to_die_for like_a_charm kicks_ass kick_ass the_bomb over_the_moon on_point
        killing_it nailed_it tour_de_force mind_blowing
    """,
    1: """
        well_done well_made well_built well_written well_acted well_designed works_well work_well worked_well
        very_well so_well really_well quite_well pretty_well high_quality look_forward looking_forward thumbs_up spot_on
        user_friendly just_works buy_again as_advertised as_described four_stars 4_stars
        i_like we_like really_like good_luck hassle_free bug_free trouble_free pain_free cant_wait on_time
        saves_time thought_provoking is_fire is_lit holds_up stands_out
    """,
    0: """
        as_well pretty_much good_morning good_night best_buy super_bowl dead_simple dead_easy oh_well looks_like
        look_like feel_like feels_like sounds_like would_like how_it_works something_like if_you_like no_matter no_doubt
        hard_drive hard_disk flat_screen great_deal_of
    """,
    -1: """
        let_down falls_short fell_short falls_flat fell_flat fell_apart falls_apart gave_up give_up fed_up sick_of
        tired_of too_long too_much too_many too_small too_big too_hard too_little too_bad too_short too_often hard_to
        low_quality two_stars 2_stars money_back sent_it_back send_it_back had_to_return thumbs_down at_best
        could_be_better should_be_better could_have_been should_have_been supposed_to waited_for still_waiting
        takes_forever took_forever so_so went_down is_down nothing_special nothing_new leaves_a_lot goes_nowhere
        no_way yeah_right seen_better deal_breaker sub_par below_average locked_out
    """,
    -2: """
        dumpster_fire train_wreck hot_mess rip_off ripped_off one_star 1_star zero_stars stay_away never_again
        save_your_money steer_clear a_joke cash_grab piece_of_junk thanks_for_nothing
    """,
}
