import pytest

from dinah.core.prompt_folders import PromptFolders
from dinah.memory.archive.words import Words
from dinah.memory.matching import SearchPhrase
from dinah.memory.rare_words import keys_in, telling_keys

WORDS = Words(PromptFolders())


@pytest.mark.parametrize(
    ("typed", "text"),
    [
        ("daniela", "DANIELA's birthday"),
        ("Krakow", "I love Kraków!"),
        ("Ali", "Ali is my brother"),
        ("Mia", "*Mia* came"),
        ("Will", "I met Will."),
        ("the who", "I saw The  Who live"),
        ("서울", "서울에 살아요"),
        ("서울", "서울에서는 비가 와요"),
        ("Mia", "Mia는 친구예요"),
        ("İstanbul", "İstanbul'da yaşıyorum"),
        ("istanbul", "İSTANBUL’da"),
        ("Italia", "amo l'Italia"),
        ("東京", "私は東京に住んでいます"),
        ("Mia", "友達のMiaさんです"),
        ("เชียงใหม่", "ฉันอยู่เชียงใหม่ค่ะ"),
        ("علی", "برادرم علي است"),
        ("محمد", "أخي مُحَمَّد هنا"),
        ("Маша", "это маша."),
        ("555-123-4567", "call 555-123-4567."),
        ("C++", "I write C++ daily"),
        ("🐶", "my🐶"),
    ],
)
def test_the_words_as_typed_are_exact(typed, text):
    assert SearchPhrase(typed).is_in(text)


@pytest.mark.parametrize(
    ("typed", "text", "near"),
    [
        ("Daniela", "Daniel is my son", "Daniel"),
        ("Julia", "My exam is in July", "July"),
        ("Maria", "Meu marido chegou", "marido"),
        ("Burek", "Spaceruję z Burkiem", "Burkiem"),
        ("5551234567", "it is 555-123-4567", "555-123-4567"),
        ("(555) 123-4567", "it is 5551234567", "5551234567"),
        ("서울", "서울대에 다녀요", "서울대에"),
        ("محمد", "ذهبت أنا ومحمد", "ومحمد"),
        ("New York", "a new job in York", "new … york"),
        ("Ali", "a nice quality", None),
        ("Don", "I don't know", None),
        ("कल", "कुल मिलाकर", None),
        ("Maria", "I like tea", None),
        (".*", "anything", None),
        ("\u200b", "anything", None),
    ],
)
def test_anything_else_is_near_at_most(typed, text, near):
    assert (SearchPhrase(typed).is_in(text), SearchPhrase(typed).near_in(text)) == (False, near)


@pytest.mark.parametrize(
    ("message", "reply", "repeats"),
    [
        ("I am pregnant", "She told me about the pregnancy.", True),
        ("my password is hunter2", "It was hunter2.", True),
        ("I am going out with Will", "She is seeing Will.", True),
        ("London was fun", "She went to London.", True),
        ("The day was long", 'He said "The end".', False),
        ("Я выхожу замуж за Тимофея", "Жениха зовут Тимофей.", True),
        ("Przeprowadzam się do Szczecina z Bartkiem", "Bartek jedzie z nią.", True),
        ("call me on 555-867-5309", "5558675309", True),
        ("On Friday I see my lawyer", "The quiz is on Friday.", False),
        ("Ich habe keine Zeit mehr", "Nimm dir zwanzig Minuten Zeit.", False),
        ("Estou com um tumor no pé", "Ela falou do tumor.", True),
        ("서울에 살아요", "그녀는 서울로 갔어요", True),
        ("来月、札幌に引っ越します", "彼女は札幌にいます", True),
        ("I had a really good day at work today", "Good to see you. How was work today?", False),
        ("hello haha thanks", "Hello! Haha, thanks.", False),
        ("Hoje eu tive um dia muito bom", "Que bom! Hoje o dia foi muito longo.", False),
        ("I am going out with Will", "Will you come? I will.", False),
        ("Daniela is my sister", "Daniel is your son.", False),
        ("今日は仕事でした", "今日の仕事はどうでしたか", False),
    ],
)
def test_a_reply_repeats_a_message_by_a_name_or_a_rare_word(message, reply, repeats):
    assert bool(telling_keys(message, WORDS.is_small_talk) & keys_in(reply)) is repeats
